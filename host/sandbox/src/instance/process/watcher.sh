trap '' HUP INT QUIT TERM
read -r mark && read -r group || exit
read -r _
kill -s KILL -- "-$group"
for _ in 1 2 3 4 5 6 7 8; do
  marked=$(printf '%s\n' /proc/[0-9]*/environ | xargs grep -lsF "$mark")
  [ -n "$marked" ] || exit
  for file in $marked; do
    file=${file#/proc/}
    kill -s KILL "${file%/environ}"
  done
done
