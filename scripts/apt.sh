# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# apt for a Debian release that this machine need not run. Source lib.sh first.
#
# Its lists are kept in the cache and come from the mirrors that this machine uses
# for Debian itself. They are fetched again whenever the machine's own have been.

# mirrors LABEL [FIELD...]: the URIs of this machine's apt sources with that label.
# shellcheck disable=SC2016 # apt's variable
mirrors() { apt-get indextargets --format '$(REPO_URI)' 'Identifier: Packages' "Label: $1" "${@:2}" | sort -u; }

apt_sources() {
	local codename=$1 uri entry='deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'
	uri=$(mirrors Debian | sed -n 1p)
	[[ $uri ]] || die "apt has no lists from a Debian mirror: run apt-get update, or name a build tree with KDIR="
	echo "$entry $uri $codename main"
	[[ $codename != trixie ]] || echo "$entry $uri $codename-backports main"
	uri=$(mirrors Debian-Security | sed -n 1p)
	[[ -z $uri ]] || echo "$entry $uri $codename-security main"
}

# use_apt CODENAME ARCH: point apt_get and apt_show at that release.
use_apt() {
	local state=$CACHE/apt-$1-$2
	APT=(-o APT::Sandbox::User="$(id -un)" -o APT::Cmd::Pattern-Only=true)
	# Debian 12's own lists have all that is wanted of it, and whatever else its owner has added.
	[[ $1 == bookworm && $(mirrors Debian "Codename: $1" "Architecture: $2") ]] && return
	APT+=(-o Dir::State="$state" -o Dir::State::status=/dev/null -o Dir::Cache="$state"
		-o Dir::Cache::pkgcache=pkgcache.bin -o Dir::Cache::srcpkgcache=srcpkgcache.bin
		-o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts="$state/empty"
		-o Dir::Etc::Preferences=/dev/null -o Dir::Etc::PreferencesParts="$state/empty"
		-o APT::Architecture="$2" -o APT::Architectures="$2" -o APT::Default-Release=
		-o Acquire::Languages=none -o Acquire::GzipIndexes=false)
	mkdir -p "$state"/{lists/partial,empty}
	(
		flock 9
		[[ $state/updated -nt /var/lib/apt/lists ]] && exit
		say "fetching the package lists of Debian $1 for $2"
		apt_sources "$1" >"$state/sources.list"
		apt_get --error-on=any update >&2 || die "apt could not fetch the lists of $state/sources.list"
		touch "$state/updated"
	) 9>"$state.lock"
}

apt_get() { apt-get -qq "${APT[@]}" "$@"; }

# apt_show PACKAGE[=VERSION|/SUITE] FIELD: prints nothing if there is no such package.
apt_show() { { apt-cache "${APT[@]}" show --no-all-versions "$1" 2>/dev/null || true; } | sed -n "s/^$2: //p"; }

download() {
	say "downloading $*"
	apt_get download "$@" || die "the download failed; if apt's lists are old, run apt-get update"
}
