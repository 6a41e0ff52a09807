# `go test` runs each test binary through this script. Only a verbose run names the tests that pass, so the script
# makes one, keeps the output, and prints what a quiet run would have printed.
case "$1" in *.test) ;; *) exec "$@" ;; esac
[ -d "$FLOW_PROBE" ] || exec "$@"
log=$FLOW_PROBE/go-$$
unset FLOW_PROBE
binary=$1
shift
quiet=1
for argument; do
  case "$argument" in
    -test.v | -test.v=t*) quiet= ;;
    -test.list* | -test.bench=* | -test.fuzz=*) exec "$binary" "$@" ;;
  esac
done
pwd >"$log.txt"
{
  "$binary" ${quiet:+-test.v} "$@" 2>&1
  echo $? >"$log.status"
} | tee -a "$log.txt" | if [ -z "$quiet" ]; then cat; else
  awk '
    /^=== (RUN|PAUSE|CONT|NAME) / { test = $3; logging = 0; next }
    /^ *--- (PASS|SKIP): / { logging = 0; next }
    /^ *--- FAIL: / {
      print
      indent = substr($0, 1, index($0, "-") - 1)
      for (line = 1; line <= count[$3]; line++) print indent logged[$3, line]
      logging = count[$3] = 0
      next
    }
    /^    [^ ]+\.go:[0-9]+: / || (logging && /^        /) { logging = 1; logged[test, ++count[test]] = $0; next }
    { logging = 0; print }
  '
fi
exit "$(cat "$log.status")"
