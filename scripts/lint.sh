#!/usr/bin/env bash
# Run by ./dev lint, which has configured build/lint.
set -euo pipefail
cd "$(dirname "$0")/.."

files() { git ls-files --cached --others --exclude-standard -z -- "$@"; }

files '*.cpp' '*.hpp' '*.h' | xargs -0 clang-format-22 --dry-run --Werror
files dev .ci/run '*.sh' | xargs -0 shellcheck --external-sources
files '*.py' | xargs -0 /usr/bin/python3 -m flake8 --max-line-length 120
/usr/bin/python3 -m mypy --strict --ignore-missing-imports --cache-dir build/mypy bench

# The build joins each target's sources into one unit, so the system headers are read only once for each.
sed -nE 's/^ *"file": "(.*\.(cpp|cxx))",?$/\1/p' build/lint/compile_commands.json | sort -u |
  xargs -d '\n' -n 1 -P "$(nproc)" clang-tidy-22 --quiet -p build/lint --config-file=.clang-tidy \
    --header-filter="^$PWD/(include|src|tests|bench|examples)/" 2> >(grep -v ' generated\.$' >&2)
echo "lint: clean"
