# For each block of x86 assembly: the registers that it sums in, and the work beside that.
/^\.LBB|^# %bb/ {
  if (count > 0)
    print count " sums in " width ", " others " others, " fetches " fetches"
  split("", sums)
  count = others = fetches = 0
}
/vfmadd231pd/ {
  sub(/ *#.*/, "")
  count += !sums[$NF]++
  width = substr($NF, 2, 3)
}
/vmul|Spill|Reload/ { others++ }
/prefetch/ { fetches++ }
