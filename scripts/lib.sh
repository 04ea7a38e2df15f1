# shellcheck shell=bash
# Shared by the scripts behind the make targets: packages, builds, clusters.

set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cd "$ROOT"

# An outer make's flags and a user's connection settings must not reach us.
unset MAKEFLAGS MAKELEVEL MFLAGS PGSERVICE PGHOSTADDR PGOPTIONS PGDATA PGSSLMODE
export PYTHONDONTWRITEBYTECODE=1

die() {
	echo "$*" >&2
	exit 1
}

# need PACKAGE...: installs the missing Debian packages, or says how to.
need() {
	local package missing=() sudo=()

	command -v dpkg-query >/dev/null || return 0
	for package in "$@"; do
		dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
			missing+=("$package")
	done
	((${#missing[@]})) || return 0
	if ((EUID != 0)); then
		sudo=(sudo -n)
		sudo -n true 2>/dev/null || die "Some packages are missing. Install them with:
    sudo apt-get update && sudo apt-get install ${missing[*]}"
	fi
	echo "Installing ${missing[*]}" >&2
	quietly "${sudo[@]}" apt-get update
	quietly "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
		apt-get -o DPkg::Lock::Timeout=300 install -y --no-install-recommends "${missing[@]}"
}

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
	local output

	output=$("$@" 2>&1) || die "$output"
}

# Sets PG_CONFIG to Debian's PostgreSQL 15, unless the caller chose a server.
need_postgres() {
	if [[ -z ${PG_CONFIG:-} ]] && command -v dpkg-query >/dev/null; then
		need gcc make libc6-dev postgresql-common
		need_server_without_cluster
		PG_CONFIG=/usr/lib/postgresql/15/bin/pg_config
	fi
	export PG_CONFIG=${PG_CONFIG:-pg_config}
}

# Debian's package would create and start a cluster that nobody asked for.
need_server_without_cluster() {
	local setting=/etc/postgresql-common/createcluster.d/skewprune.conf

	if ((EUID == 0)) && [[ ! -x /usr/lib/postgresql/15/bin/postgres ]]; then
		mkdir -p "${setting%/*}"
		echo 'create_main_cluster = false' >"$setting"
		(need postgresql-15) || true
		rm "$setting"
	fi
	need postgresql-15 postgresql-server-dev-15
}

# conda_environment NAME PACKAGE...: prints the path of a cached environment.
conda_environment() {
	local path=${SKEWPRUNE_CACHE:-/var/tmp/skewprune-$EUID}/$1

	shift
	if [[ ! -e $path/.complete ]]; then
		command -v micromamba >/dev/null ||
			die "This needs micromamba on PATH, to install $* from conda-forge."
		mkdir -p "${path%/*}"
		[[ -O ${path%/*} ]] || die "${path%/*} belongs to another user; set SKEWPRUNE_CACHE."
		echo "Installing $* in $path" >&2
		rm -rf "$path"
		quietly micromamba create -y -p "$path" -c conda-forge "$@"
		touch "$path/.complete"
	fi
	echo "$path"
}

# build NAME [MAKE-ARGUMENT...]: builds in build/NAME, among links to the sources.
build() {
	local directory=$ROOT/build/$1

	shift
	mkdir -p "$directory"
	find "$directory" -type l -delete
	{
		printf '%s\0' "$ROOT/Makefile" "$ROOT/skewprune.control"
		find "$ROOT/src" "$ROOT/sql/extension" -name '*.[ch]' -print0 -o -name '*.sql' -print0
	} | while IFS= read -r -d '' file; do
		link=$directory/${file#"$ROOT"/}
		[[ -d ${link%/*} ]] || mkdir -p "${link%/*}"
		ln -s "$file" "$link"
	done
	make -s -C "$directory" -j "$(nproc)" PG_CONFIG="$PG_CONFIG" with_llvm=no "$@" >&2
}
