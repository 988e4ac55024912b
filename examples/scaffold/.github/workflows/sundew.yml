# Set the repository variable SUNDEW_GIT_URL to where you get Sundew from.
name: crash consistency
on: [push, pull_request]

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - name: Install Sundew
        env:
          SUNDEW_GIT_URL: ${{ vars.SUNDEW_GIT_URL }}
        run: |
          git clone --depth 1 "$SUNDEW_GIT_URL" "$RUNNER_TEMP/sundew"
          sudo make -C "$RUNNER_TEMP/sundew" install
      - name: Check every crash state
        run: |
          cmake -S . -B build
          cmake --build build
          ctest --test-dir build --output-on-failure
      - name: Keep the counterexamples
        if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: counterexamples
          path: build/sundew-out
