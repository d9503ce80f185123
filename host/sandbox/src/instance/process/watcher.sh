trap '' HUP INT QUIT TERM
read -r mark && read -r leader || exit
read -r _
# The paths of the files called $1, one for each process, that match $2.
having() { printf '%s\n' /proc/[0-9]*/"$1" | xargs grep -lsE "$2"; }
# All are stopped before any is killed, or a child would lose the parent that gives it away.
kill -s STOP -- "-$leader"
found= passes=0
while [ $((passes += 1)) -le 32 ]; do
  known=$found
  any="($(echo $leader $known | tr ' ' '|'))"
  # After the name come the state, the parent, the group and the session.
  kin="\\) . ($any [0-9]+ [0-9]+|[0-9]+ [0-9]+ $any) [^)]*\$"
  found=$({ having environ "$mark"; having stat "$kin"; } | cut -d / -f 3 | sort -u)
  [ "$found" != "$known" ] || break
  kill -s STOP $found
done
kill -s KILL -- "-$leader" $found
