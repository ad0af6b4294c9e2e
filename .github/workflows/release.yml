# Publishes the image, then tags a commit whose action.yml names it by digest, so that users' jobs build nothing.
# Needs the repository variable IMAGE: the image's full name in GitHub's container registry, in lower case.
name: Release

on:
  workflow_dispatch:

permissions: {}

concurrency: release

jobs:
  release:
    if: github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write # the tags
      packages: write # the image
    env:
      IMAGE: ${{ vars.IMAGE }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: scripts/install dev && npm ci --prefix tests
      - name: Build the image, and see it block a harmful edit
        run: .venv/bin/python scripts/try-image --for-release --tag "${IMAGE:?Set the repository variable IMAGE}:candidate"
      - name: Publish that image, and tag the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          version="v$(python3 -c 'import tomllib; print(tomllib.load(open("pyproject.toml", "rb"))["project"]["version"])')"
          gh auth setup-git
          if [ -n "$(git ls-remote --tags origin "refs/tags/$version")" ]; then
            echo "$version is released already. Raise the version in pyproject.toml." >&2
            exit 1
          fi

          docker login "${IMAGE%%/*}" --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          docker tag "$IMAGE:candidate" "$IMAGE:$version"
          docker push "$IMAGE:$version"
          pinned="$(docker inspect --format '{{index .RepoDigests 0}}' "$IMAGE:$version")"

          # Users' jobs pull without logging in, so no tag may name an image that is still private.
          docker logout "${IMAGE%%/*}"
          if ! docker pull "$pinned"; then
            echo "Make the package public in its settings, then run this workflow again." >&2
            exit 1
          fi

          sed -i "s|^  image: Dockerfile.*|  image: docker://$pinned|" action.yml
          git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
            commit --message "Release $version" action.yml
          git push --atomic origin "HEAD:refs/tags/$version" "+HEAD:refs/tags/${version%%.*}"
