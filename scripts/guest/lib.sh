# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# Shared by the guest's scripts: the cache, and Debian packages unpacked into it.

set -euo pipefail
shopt -s inherit_errexit

helpers=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
checkout=${helpers%/scripts/guest}
cache=$(realpath -m "${XDG_CACHE_HOME:-$HOME/.cache}/stackpulse")
# depmod and modprobe are outside an ordinary user's PATH.
PATH=$PATH:/usr/sbin:/sbin

say() {
	echo "${0##*/}: $*" >&2
}

die() {
	say "$@"
	exit 1
}

setup() {
	"$checkout/scripts/setup" "$@"
}

digest() {
	sha256sum | cut -c 1-12
}

# cached NAME COMMAND...
# Prints the cache's folder NAME. If there is none, COMMAND first fills $out,
# working in a scratch folder; only a finished $out is given the name.
cached() {
	local entry=$cache/$1 scratch=$cache/$1.partial
	out=$scratch/out
	shift
	if [[ ! -d $entry ]]; then
		mkdir -p "$cache"
		(
			flock 9
			[[ ! -d $entry ]] || exit 0
			say "preparing $entry (once)"
			rm -rf "$scratch"
			trap 'rm -rf "$scratch"' EXIT
			umask 022
			mkdir -p "$out"
			cd "$scratch"
			"$@"
			mv "$out" "$entry"
		) 9>"$entry.lock" >&2
	fi
	echo "$entry"
}

# mirror SUITE-PATTERN: where this machine's apt gets that suite from.
mirror() {
	# shellcheck disable=SC2016 # apt expands these
	local targets=(apt-get indextargets --format '$(RELEASE) $(REPO_URI)' 'Component: main')
	# The origin is known only once apt has fetched its lists.
	{ "${targets[@]}" 'Origin: Debian' && "${targets[@]}" --no-release-info; } |
		awk -v suite="^($1)\$" '$1 ~ suite && !uri { uri = $2 } END { print uri; exit !uri }' ||
		die "apt has no source for Debian's '$1'; add one under /etc/apt"
}

# apt_open DEBIAN-ARCH SUITE...
# Gives apt a state of its own in the current folder, with nothing installed.
# That needs no privileges, and leaves the machine's own state alone.
apt_open() {
	local arch=$1 state=$PWD/apt suite uri
	shift
	mkdir -p "$state"/{lists/partial,archives/partial,none}
	touch "$state/status"
	for suite; do
		case $suite in
		*-security) uri=$(mirror '(bookworm|[a-z]*stable)-security') ;;
		*) uri=$(mirror 'bookworm|[a-z]*stable') ;;
		esac
		echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg target=Packages] $uri $suite main"
	done >"$state/sources.list"
	# The machine's proxy settings apply; its hooks act on its own state.
	cat >"$state/config" <<-END
		#clear APT::Update::Pre-Invoke;
		#clear APT::Update::Post-Invoke;
		#clear APT::Update::Post-Invoke-Success;
		#clear APT::Architectures;
		APT::Architecture "$arch";
		APT::Architectures { "$arch"; };
		APT::Default-Release "";
		APT::Install-Recommends "false";
		APT::Sandbox::User "$(id -un)";
		Acquire::Retries "3";
		Dir::State "$state";
		Dir::State::status "$state/status";
		Dir::Cache "$state";
		Dir::Cache::pkgcache "pkgcache.bin";
		Dir::Etc::sourcelist "$state/sources.list";
		Dir::Etc::sourceparts "$state/none";
		Dir::Etc::preferences "$state/status";
		Dir::Etc::preferencesparts "$state/none";
	END
	apt-get -c "$state/config" -qq --error-on=any update
}

# dependency PACKAGE PATTERN: the package's direct dependencies that match.
dependency() {
	apt-cache -c apt/config depends "$1" | sed -n 's/^ *|\?Depends: //p' | grep -E "$2" ||
		die "Debian's $1 does not lead to a package like '$2'"
}

# unpack FOLDER PACKAGE...: those packages' files. No package's scripts are run.
unpack() {
	(cd apt/archives && apt-get -c ../config -qq download "${@:2}")
	extract_archives "$1"
}

# unpack_with_dependencies FOLDER PACKAGE...
unpack_with_dependencies() {
	apt-get -c apt/config -qq -y --download-only install "${@:2}"
	extract_archives "$1"
}

extract_archives() {
	local root=$1 folder archive
	for folder in bin sbin lib; do
		mkdir -p "$root/usr/$folder"
		ln -sfn "usr/$folder" "$root/$folder"
	done
	for archive in apt/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$archive" |
			tar -x -C "$root" --keep-directory-symlink --no-same-owner \
				--exclude=./usr/share/{doc,info,locale,man}
		rm "$archive"
	done
}

# unpack_linux_source PATTERN...: those files of Debian's 6.12 source, into ./linux.
unpack_linux_source() {
	apt_open amd64 bookworm bookworm-security
	unpack source linux-source-6.12
	mkdir linux
	tar -x -I 'xz -T0' -f source/usr/src/linux-source-6.12.tar.xz -C linux \
		--strip-components=1 --wildcards "$@"
}

# pack_initramfs FOLDER
pack_initramfs() {
	(cd "$1" && find . | cpio --quiet -o -H newc -R 0:0)
}
