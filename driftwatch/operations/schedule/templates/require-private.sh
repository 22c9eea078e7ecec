origin=$(git remote get-url --push origin)
case "$origin" in *:*)
  visibility=$(gh repo view "$origin" --json visibility --jq .visibility)
  [ "$visibility" = PRIVATE ] || { echo "Not pushed: origin is $visibility, and must be private." >&2; exit 1; }
esac
