#!/bin/sh
# Lists lines that look like a feature flag which is off by default.
# Usage: sh default-off-flags.sh [PATH...]
# Exit: 0 none found, 1 some found, 2 could not search.
set -u

[ "$#" -gt 0 ] || set -- .

# Git finds nothing in a mistyped path, which would look like a clean result.
for path in "$@"; do
    if [ ! -e "$path" ]; then
        printf 'no such path: %s\n' "$path" >&2
        exit 2
    fi
done

# Add the project's own naming to this list.
name='(feature|flag|enable|toggle|experiment|rollout)[[:alnum:]_.-]*'
quote="[\"']?"
space='[[:space:]]*'
type="(:${space}bool(ean)?${space})?"
off="${quote}(false|off|no|0)${quote}([^[:alnum:]_.]|\$)"

# ENABLE_EXPORT = false, "enabled": false, use_feature: bool = False
assigned="${name}${quote}${space}${type}(:=|=|:)${space}${off}"
# getenv("FEATURE_EXPORT", "0"), isEnabled("export", false)
argument="${name}(\\([^(),]*|[\"'])${space},${space}(default${space}=${space})?${off}"
# env.FEATURE_EXPORT ?? "false", ${FEATURE_EXPORT:-0}
fallback="${name}${quote}[])]?${space}(\\?\\?|\\|\\||:-)${space}${off}"

git --no-pager grep --untracked -I -n -i -E \
    -e "$assigned" -e "$argument" -e "$fallback" \
    -- "$@" ':(exclude)*.md' ':(exclude,top).ultra' ':(exclude)*default-off-flags.sh'

case $? in
    0) exit 1 ;;
    1) exit 0 ;;
    *) exit 2 ;;
esac
