#!/bin/sh
# Run Neo4j Community on loopback without Docker, for tests and trials. Needs Java 17 or 21, and Maven once.
#
#   run.sh fetch                              fill the cache and stop
#   NEO4J_PASSWORD=... run.sh FOLDER [PORT]   serve the data in FOLDER on bolt://127.0.0.1:PORT until ended
#
# The password (8 characters or more) is set when FOLDER is first used. GRAPH_HEAP and GRAPH_PAGE_CACHE size the server.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
version=$(sed -n 's|.*<neo4j.version>\(.*\)</neo4j.version>.*|\1|p' "$here/pom.xml")
jars=${TEAMGRAPH_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/teamgraph}/neo4j-$version

need() {
    command -v "$1" >/dev/null || { echo "run.sh: $1 is not installed. Install $2." >&2; exit 1; }
}

fetch() {
    need mvn Maven
    echo "Fetching Neo4j $version into $jars" >&2
    mkdir -p "$jars"
    draft=$(mktemp -d "$jars/draft.XXXXXX")
    mvn --batch-mode --quiet --file "$here/pom.xml" -DincludeScope=runtime -DoutputDirectory="$draft/lib" \
        org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies >&2 || { rm -rf "$draft"; exit 1; }
    # One rename, so that a broken or concurrent fetch never leaves half a server.
    mv "$draft/lib" "$jars/" 2>/dev/null || [ -d "$jars/lib" ]
    rm -rf "$draft"
}

[ $# -ge 1 ] || { sed -n '2,7s/^# \{0,1\}//p' "$0" >&2; exit 2; }
[ -d "$jars/lib" ] || fetch
[ "$1" != fetch ] || exit 0

need java "Java 17 or 21"
mkdir -p "$1/conf"
folder=$(cd "$1" && pwd)
cat >"$folder/conf/neo4j.conf" <<CONF
server.bolt.listen_address=127.0.0.1:${2:-7687}
server.bolt.advertised_address=127.0.0.1:${2:-7687}
server.http.enabled=false
server.https.enabled=false
dbms.usage_report.enabled=false
server.memory.pagecache.size=${GRAPH_PAGE_CACHE:-256m}
db.tx_log.preallocate=false
CONF

set -- "-Xmx${GRAPH_HEAP:-768m}" -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Dfile.encoding=UTF-8 -cp "$jars/lib/*" \
    --add-opens=java.base/java.nio=ALL-UNNAMED --add-opens=java.base/java.io=ALL-UNNAMED \
    --add-opens=java.base/sun.nio.ch=ALL-UNNAMED
if [ ! -f "$folder/data/dbms/auth.ini" ]; then
    NEO4J_HOME=$folder java "$@" org.neo4j.cli.AdminTool dbms set-initial-password -- \
        "${NEO4J_PASSWORD:?must be set when a folder is first used}"
fi
exec java "$@" org.neo4j.server.CommunityEntryPoint --home-dir="$folder" --config-dir="$folder/conf" --console-mode
