# shellcheck shell=bash
# The linters. Each lint_* function takes the files to check.

lint_clang_format() {
    clang-format --dry-run --Werror "$@"
}

# CMake does not build the scenarios' C, so clang-tidy takes its flags from a file that it does.
# With its default of 225,000 nodes a function, the analyzer would take most of CI's time.
lint_clang_tidy() {
    printf '%s\0' "$@" | xargs -0 -n 1 -P "$(nproc)" clang-tidy --quiet -p build-unit \
        --extra-arg=-fno-caret-diagnostics --extra-arg=-Wno-unknown-warning-option \
        --extra-arg=-Wno-ignored-optimization-argument --extra-arg=-Qunused-arguments \
        --extra-arg={-Xclang,-analyzer-config,-Xclang,max-nodes=40000}
}

lint_includes() {
    "$SYSTEM_PYTHON" scripts/check_includes.py "$@"
}

lint_ruff() {
    [[ -n $RUFF ]] || return 0
    local status=0
    "$RUFF" check --quiet "$@" || status=1
    "$RUFF" format --quiet --diff "$@" || status=1
    return "$status"
}

# Tests and their programs need no annotations.
lint_mypy() {
    local typed
    mapfile -t typed < <(printf '%s\n' "$@" | grep -Ev 'tests/(scenarios/|wheel/|conftest)')
    ((${#typed[@]} == 0)) || "$SYSTEM_PYTHON" -m mypy --no-error-summary "${typed[@]}"
}

lint_shellcheck() {
    shellcheck --external-sources "$@"
}

lint_biome() {
    [[ -z $BIOME ]] || "$BIOME" check --error-on-warnings --colors=off "$@"
}

# The page's modules are checked together, whichever of them are named.
lint_tsc() {
    tsc --project page
}

# A linter, and a regular expression for the paths that it checks.
LINTERS=(
    clang_format '\.(c|cc|h)$'
    includes '^(probes|tracer|outside|analysis|cli)/.*\.[ch]$'
    ruff '\.py$'
    mypy '\.py$'
    shellcheck '\.(sh|bash)$|^dev$|^\.ci/run$|/prerm$'
    biome '^page/.*\.(js|ts|css|json)$'
    tsc '^page/.*\.(js|ts)$'
    clang_tidy '\.c$'
)

lint() {
    local all=("$@") i file files failed=()
    (($#)) || mapfile -d '' all < <(git ls-files -z --cached --others --exclude-standard)
    ((${#all[@]})) || die "git lists no files here. Lint a git checkout, or name the files."
    for ((i = 0; i < ${#LINTERS[@]}; i += 2)); do
        files=()
        for file in "${all[@]}"; do
            if [[ -f $file && ${file#./} =~ ${LINTERS[i + 1]} ]]; then files+=("$file"); fi
        done
        ((${#files[@]})) || continue
        say "Running ${LINTERS[i]//_/-} on ${#files[@]} files"
        "lint_${LINTERS[i]}" "${files[@]}" || failed+=("${LINTERS[i]//_/-}")
    done
    ((${#failed[@]} == 0)) || die "These linters found faults: ${failed[*]}"
}
