# Sourced by scripts that need more than Python. Installs into build/, which git ignores.

need_node() {
  [ ! -d build/node ] || export PATH=$PWD/build/node/bin:$PATH
  if ! node -e 'process.exit(+(parseInt(process.versions.node) < 22))' 2>/dev/null; then
    command -v micromamba >/dev/null || { echo "This needs Node 22 or later." >&2; return 1; }
    micromamba create --quiet --yes --prefix "$PWD/build/node" --channel conda-forge nodejs=22
    export PATH=$PWD/build/node/bin:$PATH
  fi
}

need_chromium() {
  command -v chromium >/dev/null || command -v google-chrome >/dev/null || {
    apt-get update -qq && apt-get install -y -qq chromium
  }
}

need_axe() {
  local version=4.14.1
  grep -qs "\"version\": \"$version\"" build/axe/node_modules/axe-core/package.json ||
    npm install --silent --ignore-scripts --prefix "$PWD/build/axe" "axe-core@$version"
}

need_formatters() {
  local packages="prettier@3.10.3 @biomejs/biome@2.6.12 markdownlint-cli@0.50.1 markdownlint-cli2@0.24.2
    dprint@0.65.0 @dprint/json@0.26.0 @dprint/markdown@0.28.1"
  [ "$(cat build/formatters/installed 2>/dev/null)" = "$packages" ] || {
    # shellcheck disable=SC2086
    npm install --silent --prefix "$PWD/build/formatters" $packages
    echo "$packages" > build/formatters/installed
  }
}

need_actionlint() {
  export PATH=$PWD/build/actionlint/bin:$PATH
  command -v actionlint >/dev/null ||
    micromamba create --quiet --yes --prefix "$PWD/build/actionlint" --channel conda-forge actionlint
}

need_peers() {
  export PATH=$PWD/build/peers/node_modules/.bin:$PATH
  [ -d build/peers ] ||
    npm install --silent --ignore-scripts --prefix "$PWD/build/peers" rulesync@17.0.0 @intellectronica/ruler@0.3.44
}

# The other shells of the agents, and the oldest Python that runs the hook. They come last on the PATH.
need_shells() {
  export PATH=$PATH:$PWD/build/shells/bin
  command -v pwsh fish zsh python3.9 | [ "$(wc -l)" = 4 ] ||
    micromamba create --quiet --yes --prefix "$PWD/build/shells" --channel conda-forge powershell fish zsh python=3.9
}
