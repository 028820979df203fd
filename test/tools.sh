# shellcheck shell=bash
# Sourced by bash: installs the programs that the tests need, and puts them on PATH.
# Returns 1, saying what to install, if some cannot be had.

# A tool is found by have_NAME, or else as the program NAME. It is installed by
# install_NAME, or else as its Debian packages.
sluice_tools=(
  # name         | Debian packages                            | what it is
  'cc            | gcc libc6-dev                              | a C compiler, for the race detector and Rust'
  'jdk           | default-jdk-headless                       | a JDK from 17 to 23, first on PATH'
  'java8         |                                            | a JDK 8, in the folder java8 of the cache, for the oldest hosts of Flume plugins'
  'mvn           | maven                                      | Apache Maven'
  'wasi_clang    | clang lld wasi-libc libclang-rt-dev-wasm32 | clang and lld, able to link for wasm32-wasi'
  'clang-tidy    | clang-tidy                                 | clang-tidy'
  'node          | nodejs                                     | Node.js'
  'npm           | npm                                        | npm'
  'openssl       | openssl                                    | OpenSSL'
  'logrotate     | logrotate                                  | logrotate'
  'activemq      | activemq                                   | ActiveMQ Classic, in /usr/share/activemq'
  'curl          | curl                                       | curl'
  'nc            | netcat-openbsd                             | netcat of OpenBSD'
  'chromedriver  | chromium chromium-driver                   | Chromium and its ChromeDriver'
  'tmux          | tmux                                       | tmux'
  'logger        | bsdutils                                   | logger of util-linux'
  'rsyslogd      |                                            | rsyslog'
  'gmond         |                                            | gmond of Ganglia'
  'promtool      |                                            | promtool of Prometheus'
  'krb5kdc       | krb5-kdc                                   | the KDC of MIT Kerberos'
  'kadmin.local  | krb5-admin-server                          | kadmin.local of MIT Kerberos'
  'kinit         | krb5-user                                  | kinit of MIT Kerberos'
  'pip           | python3-pip                                | Python 3 with pip'
  'ruff          |                                            | ruff'
  'mypy          |                                            | mypy'
  'rust          |                                            | Rust, then: rustup target add wasm32-wasip1 wasm32-unknown-unknown && rustup component add clippy'
  'zig           |                                            | Zig 0.15'
  'goreleaser    |                                            | GoReleaser 2'
  'kubernetes    |                                            | kube-apiserver, kubectl and etcd'
  'dpkg          | dpkg                                       | dpkg'
  'useradd       | passwd                                     | useradd'
  'systemd-analyze | systemd                                  | systemd-analyze of systemd 250 or later'
  'golangci-lint |                                            | golangci-lint 2'
)

# The directory that test/servers uses too.
if [[ $OSTYPE == darwin* ]]; then
  sluice_cache=$HOME/Library/Caches/sluice
else
  sluice_cache=${XDG_CACHE_HOME:-$HOME/.cache}/sluice
fi

# Elasticsearch needs the security manager, which Java 24 removed.
have_jdk() {
  [[ $(java -version 2>&1) =~ version\ \"(1[7-9]|2[0-3]) ]]
}

have_java8() { [[ -x $sluice_cache/java8/bin/javac ]]; }
install_java8() { from_conda_forge java8 openjdk=8; }

have_wasi_clang() {
  clang --target=wasm32-wasi -x c -o /dev/null - <<<'int main(void) { return 0; }'
}

have_rust_target() { [[ -d $(rustc --print target-libdir --target "$1") ]]; }

# The Rust of conda-forge, which is the last resort, has no wasm32-wasip1.
have_rust() {
  have_rust_target wasm32-unknown-unknown && cargo clippy --version &&
    { have_rust_target wasm32-wasip1 || [[ $(command -v rustc) == "$sluice_cache"/* ]]; }
}

install_rust() {
  # rustup can hang on a network that blocks its server.
  if command -v rustup >/dev/null &&
    timeout 60 sh -c 'rustup target add wasm32-wasip1 wasm32-unknown-unknown && rustup component add clippy'; then
    return
  fi
  from_conda_forge rust rust=1.96.0 rust-std-wasm32-unknown-unknown=1.96.0
}

# Version 1 has no such command.
have_golangci-lint() {
  golangci-lint formatters --no-config
}

install_golangci-lint() {
  local version=2.12.2
  from_conda_forge golangci-lint "golangci-lint=$version" ||
    GOBIN=$sluice_cache/golangci-lint/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$version"
}

install_goreleaser() {
  local version=2.11.2
  from_conda_forge goreleaser "goreleaser=$version" ||
    GOBIN=$sluice_cache/goreleaser/bin go install "github.com/goreleaser/goreleaser/v2@v$version"
}

# Unpacked, because installing the package would start it as the system's logger.
install_rsyslogd() (
  local dir=$sluice_cache/rsyslogd
  from_debian libestr0 libfastjson4 liblognorm5 && mkdir -p "$dir/bin" && cd "$dir" &&
    apt-get -qq download rsyslog && dpkg-deb --extract rsyslog_*.deb . && rm rsyslog_*.deb &&
    printf '#!/bin/bash\nexec %q -M %q "$@"\n' "$dir/usr/sbin/rsyslogd" "$dir"/usr/lib/*-linux-*/rsyslog >bin/rsyslogd &&
    chmod +x bin/rsyslogd
)

install_gmond() { from_debian libganglia1 libpcre3 && unpack_program ganglia-monitor usr/sbin gmond; }
install_promtool() { from_debian libc6 && unpack_program prometheus usr/bin promtool; }
# unpack_program PACKAGE DIRECTORY NAME takes one program from a package that would start a service if installed.
unpack_program() (mkdir -p "$sluice_cache/$3/bin" && cd "$sluice_cache/$3" && apt-get -qq download "$1" && dpkg-deb --extract ./*.deb all && mv "all/$2/$3" bin && rm -r all ./*.deb)

have_activemq() { [[ -f /usr/share/activemq/bin/activemq.jar ]]; }
have_pip() { python3 -m pip --version; }
have_nc() { [[ $(nc -h 2>&1) == *OpenBSD* ]]; }
have_zig() { [[ $(zig version) == 0.15.* ]]; }
install_zig() { from_conda_forge zig zig=0.15.2; }
have_kubernetes() { hash kube-apiserver kubectl etcd; }
install_kubernetes() { from_conda_forge kubernetes kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd; }
install_ruff() { from_conda_forge ruff ruff=0.16.9; }
install_mypy() { from_conda_forge mypy mypy=2.3.0 || from_debian mypy; }

# from_conda_forge NAME PACKAGE... installs the tool NAME in the cache.
from_conda_forge() {
  command -v micromamba >/dev/null &&
    micromamba create --yes --quiet --prefix "$sluice_cache/$1" --channel conda-forge "${@:2}"
}

from_debian() {
  command -v apt-get >/dev/null || return
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  "${apt[@]}" update
  "${apt[@]}" install --no-install-recommends "$@" >/dev/null
}

tool_works() {
  if declare -F "have_$1"; then "have_$1"; else command -v "$1"; fi
} >/dev/null 2>&1

# find_tool NAME prefers the user's own copy to the one in the cache.
find_tool() {
  tool_works "$1" && return
  [[ -d $sluice_cache/$1/bin ]] || return
  PATH=$sluice_cache/$1/bin:$PATH
  tool_works "$1"
}

provide_tools() {
  local row name packages what missing=()
  PATH=$PATH:/usr/sbin # logrotate is there, and Debian leaves it off users' PATH
  for row in "${sluice_tools[@]}"; do
    IFS='|' read -r name packages what <<<"$row"
    name=${name// /}
    read -ra packages <<<"$packages"
    find_tool "$name" && continue

    echo "Installing $name ${packages[*]:+(apt-get install ${packages[*]})}" >&2
    if declare -F "install_$name" >/dev/null; then "install_$name"; else from_debian "${packages[@]}"; fi
    hash -r
    find_tool "$name" || missing+=("$what${packages[*]:+ (Debian: ${packages[*]})}")
  done
  ((${#missing[@]} == 0)) && return
  echo "The tests need these. Install them, then try again:" >&2
  printf '  -%s\n' "${missing[@]}" >&2
  return 1
}

# On the left of ||, a failed step goes on to the next way even under set -e.
provide_tools || return
