sundew_add_check(seq-2 scaffold-port --seq 2 --exhaustive)
sundew_add_check(wide scaffold-port --bounds wide --exhaustive)
sundew_add_check(two-crashes scaffold-port --crashes 2 --exhaustive)
