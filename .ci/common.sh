# Shared by the scripts here. They install into $TUGMAP_CI_FOLDER, which is kept, or else into a temporary folder.
set -euo pipefail
cd "$(dirname "$0")/.."

if [[ -n ${TUGMAP_CI_FOLDER:-} ]]; then
  folder=$(realpath -m "$TUGMAP_CI_FOLDER")
else
  folder=$(mktemp -d)
  trap 'rm -rf "$folder"' EXIT
fi
if [[ ! -x $folder/uv/bin/uv ]]; then
  python3 -m venv "$folder/uv"
  "$folder/uv/bin/pip" install --quiet uv
fi
uv() { "$folder/uv/bin/uv" --quiet "$@"; }

debian() { # PACKAGE...
  dpkg -s "$@" >/dev/null 2>&1 && return
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

conda_forge() { # NAME ARGUMENT...
  [[ -d $folder/$1/conda-meta ]] || micromamba create --quiet --yes --channel conda-forge --prefix "$folder/$1" "${@:2}"
}
