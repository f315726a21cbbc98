# Prints what /proc says of this container, in parts that each start with $1.
command -v cat >/dev/null && command -v ls >/dev/null || { echo 'it has no cat or no ls' >&2; exit 127; }
mark=$1
exec 2>/dev/null
part() { printf '\n%s %s\n' "$mark" "$1"; }
cgroup() {
	group=
	while IFS= read -r line; do
		case $line in
		*:pids:*) group=${line#*:pids:}; return ;;
		0::*) group=${line#0::} ;;
		esac
	done <"$1/cgroup"
}
part uptime; cat /proc/uptime
for table in tcp tcp6 udp udp6 raw raw6; do part "net/$table"; cat "/proc/net/$table"; done
cgroup /proc/$$
own=${group%/}
for p in /proc/[0-9]*; do
	[ "$p" = /proc/$$ ] && continue
	# A pod may share its node's processes, which are not its own.
	cgroup "$p"
	case $group/ in "$own"/../*) continue ;; "$own"/*) ;; *) continue ;; esac
	for file in stat cmdline environ; do part "${p#/proc/}/$file"; cat "$p/$file"; done
	part "${p#/proc/}/links"; ls -ldn "$p" "$p/exe" "$p/cwd" "$p"/fd/*
done
part end
