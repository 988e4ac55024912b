sundew_add_check(keys scaffold-port --exhaustive)
sundew_add_check(two-crashes scaffold-port --seq 2 --crashes 2 --exhaustive)
