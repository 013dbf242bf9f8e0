# The builtins that are defined in jq itself. A definition may call only those above it, and those written in Rust.

# Streams
def error(message): message | error;
def halt: halt(0);
def halt_error: error;
def halt_error($status): error;
def debug: .;
def debug(message): .;
def stderr: .;
def _location: {file: "<top-level>", line: 1};
def range($start; $end): range($start; $end; 1);
def range($end): range(0; $end; 1);
def repeat(f): def again: f, again; again;
def while(condition; next): def loop: select(condition) | ., (next | loop); loop;
def until(condition; next): def loop: if condition then . else next | loop end; loop;
def recurse: ..;
def recurse(f): def down: ., (f | down); down;
def recurse(f; condition): recurse(f | select(condition));
def isempty(f): first((f | false), true);
def nth($position; f):
  if $position < 0 then error("Out of bounds negative array index") else first(skip($position; f)) end;
def any(f; condition): first((f | select(condition) | true), false);
def all(f; condition): any(f; condition | not) | not;
def any(condition): any(.[]; condition);
def all(condition): all(.[]; condition);
def any: any(.[]; .);
def all: all(.[]; .);
def IN(f; candidates): any(f == candidates; .);
def add(f): reduce f as $value (null; . + $value);

# Numbers
def isnan: type == "number" and . < .;
def isinfinite: . == infinite or . == -infinite;
def isfinite: type == "number" and (isinfinite | not);
def isnormal: isfinite and fabs >= 2.2250738585072014e-308;
def finites: select(isfinite);
def normals: select(isnormal);
def abs: if type == "number" then length else . end;
def pow10: exp10;
def gamma: lgamma;
def logb: fabs | log2 | floor;
def significand: if . == 0 then 0 else frexp[0] * 2 end;
def have_literal_numbers: true;
def have_decnum: true;

# Arrays and objects
def map(f): [.[] | f];
def map_values(f): .[] |= f;
def first: .[0];
def last: .[-1];
def nth($position): .[$position];
def sort: sort_by(.);
def unique: unique_by(.);
def min: min_by(.);
def max: max_by(.);
def keys: keys_unsorted | sort_by(.);
def in(container): . as $key | container | has($key);
def inside(whole): . as $part | whole | contains($part);
def index($part): indices($part) | .[0];
def rindex($part): indices($part) | .[-1];
def flatten: _flatten(infinite);
def flatten($depth): if $depth < 0 then error("flatten depth must not be negative") else _flatten($depth) end;
def toarray: if type == "array" then . else [.] end;
def with_entries(f): to_entries | map(f) | from_entries;
def transpose: . as $rows | [range(map(length) | max // 0) as $column | $rows | map(.[$column])];
def combinations: if length == 0 then [] else .[0][] as $head | [$head] + (.[1:] | combinations) end;
def combinations($count): . as $choices | [range($count) | $choices] | combinations;
def bsearch($wanted):
  . as $sorted
  | [0, length]
  | until(.[0] >= .[1]; (add / 2 | floor) as $middle
      | if $sorted[$middle] < $wanted then [$middle + 1, .[1]] else [.[0], $middle] end)
  | .[0]
  | if . < ($sorted | length) and $sorted[.] == $wanted then . else -1 - . end;
def INDEX(rows; key): [rows | {key: (key | tostring), value: .}] | from_entries;
def INDEX(key): INDEX(.[]; key);
def JOIN($index; rows; key): rows | [., $index[key]];
def JOIN($index; rows; key; f): JOIN($index; rows; key) | f;
def JOIN($index; key): [JOIN($index; .[]; key)];

# Paths
def paths: skip(1; path(..));
def paths(condition): path(skip(1; ..) | select(condition));
def leaf_paths: paths(scalars);
def del(f): delpaths([path(f)]);
def pick(f): . as $whole | reduce path(f) as $path (null; setpath($path; $whole | getpath($path)));
def tostream:
  def events($path):
    [iterables | keys_unsorted[]] as $keys
    | if $keys == [] then [$path, .] else ($keys[] as $key | .[$key] | events($path + [$key])), [$path + $keys[-1:]] end;
  events([]);
def fromstream(events):
  foreach events as $event ({};
    if .done then {} end
    | ($event[0] | length) as $depth
    | if $event | length == 2 then setpath(["value"] + $event[0]; $event[1]) | .done = ($depth == 0)
      else .done = ($depth == 1) end;
    select(.done) | .value);
def truncate_stream(events): . as $depth | null | events | select(.[0] | length > $depth) | .[0] |= .[$depth:];

# Strings
def toboolean:
  if . == true or . == "true" then true
  elif . == false or . == "false" then false
  else error("\(type) cannot be parsed as a boolean") end;
def trimstr($end): ltrimstr($end) | rtrimstr($end);
def test($regex): if $regex | type == "array" then test($regex[0]; $regex[1]) else test($regex; null) end;
def match($regex; $flags): _matches($regex; $flags)[];
def match($regex): if $regex | type == "array" then match($regex[0]; $regex[1]) else match($regex; null) end;
def capture($regex; $flags): _captures($regex; $flags)[];
def capture($regex): if $regex | type == "array" then capture($regex[0]; $regex[1]) else capture($regex; null) end;
def scan($regex; $flags): _scan($regex; "g" + $flags)[];
def scan($regex): _scan($regex; "g")[];
def split($regex; $flags): _split($regex; "g" + $flags);
def splits($regex; $flags): split($regex; $flags)[];
def splits($regex): _split($regex; "g")[];
def sub($regex; replacement; $flags): _sub($regex; $flags; replacement);
def sub($regex; replacement): _sub($regex; null; replacement);
def gsub($regex; replacement; $flags): _sub($regex; "g" + $flags; replacement);
def gsub($regex; replacement): _sub($regex; "g"; replacement);
def @text: tostring;
def @json: tojson;
def @sh: toarray | _shell_words;

# Dates. The local time zone is UTC, since a program sees nothing of the machine.
def mktime: _checked_time | _mktime;
def strftime($format): _checked_time | _strftime($format | _checked_format);
def strptime($format): _strptime($format | _checked_format);
def strflocaltime($format): strftime($format);
def localtime: gmtime;
def todateiso8601: strftime("%Y-%m-%dT%H:%M:%SZ");
def todate: todateiso8601;
def fromdate: fromdateiso8601;
