sundew_add_check(seq-3 scaffold-port --seq 3 --exhaustive)
sundew_add_check(two-crashes scaffold-port --crashes 2 --exhaustive)
