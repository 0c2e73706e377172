# Builds and publishes a release when a tag such as v1.2.3 is pushed.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+", "v[0-9]+.[0-9]+.[0-9]+-*"]

permissions: {}

concurrency: release

jobs:
  release:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    permissions:
      contents: write
      packages: write
    env:
      VERSION: ${{ github.ref_name }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          # go.mod names the oldest Go that can build driftd. A release needs the latest security fixes.
          go-version: 1.26.x
          check-latest: true
          # A release must not take build output from another run.
          cache: false
      - uses: docker/setup-buildx-action@v3

      - name: Name the image and the chart
        run: |
          echo "REPOSITORY=ghcr.io/${GITHUB_REPOSITORY,,}" >>"$GITHUB_ENV"
          echo "CHARTS=oci://ghcr.io/${GITHUB_REPOSITORY_OWNER,,}/charts" >>"$GITHUB_ENV"

      - name: Build the archives and the chart, with checksums
        run: |
          make dist chart VERSION="$VERSION" REPOSITORY="$REPOSITORY"
          cd dist
          sha256sum driftd-*.tgz >>SHA256SUMS
          sha256sum --check SHA256SUMS

      - name: Log in to the registry
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"

      # The Dockerfile cross-compiles, so this needs no emulator.
      - name: Build and push the image
        run: |
          docker buildx build --pull --push --platform linux/amd64,linux/arm64 --tag "$REPOSITORY:$VERSION" \
            --build-arg VERSION="$VERSION" --build-arg COMMIT="$GITHUB_SHA" \
            --label org.opencontainers.image.source="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --metadata-file "$RUNNER_TEMP/image.json" .

      - name: Push the chart
        run: helm push dist/driftd-*.tgz "$CHARTS"

      # Last, so that a release never names an image or a chart that is not there.
      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          digest=$(jq --raw-output '."containerimage.digest"' "$RUNNER_TEMP/image.json")
          flags=(--verify-tag --generate-notes --notes "Image: $REPOSITORY:$VERSION@$digest")
          if [[ $VERSION == *-* ]]; then flags+=(--prerelease); fi
          gh release create "$VERSION" "${flags[@]}" dist/driftd_*.tar.gz dist/driftd-*.tgz dist/SHA256SUMS
