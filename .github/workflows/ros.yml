name: ROS
on: [push, pull_request]
permissions:
  contents: read
jobs:
  launch:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy, kilted]
    container: ros:${{ matrix.distro }}-ros-base
    defaults:
      run:
        shell: bash
    env:
      ROS_AUTOMATIC_DISCOVERY_RANGE: LOCALHOST
      ROS_LOCALHOST_ONLY: "1" # Humble knows only this
      PIP_BREAK_SYSTEM_PACKAGES: "1" # a variable, since Humble's pip lacks the option
      VDSIM_REQUIRE_LAUNCH: "1"
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/vdsim_ros
      - name: Install dependencies
        run: |
          apt-get update
          rosdep update
          rosdep install -y --from-paths src --ignore-src
          apt-get install -y python3-pip
          pip install rosbags mcap "numpy==$(python3 -c 'import numpy; print(numpy.__version__)')"
      - name: Build
        run: |
          # shellcheck disable=SC1090
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          colcon build
      - name: Run the launch tests
        run: |
          # shellcheck disable=SC1091
          source install/setup.bash
          colcon test --event-handlers console_direct+ --pytest-args -k launch
          colcon test-result --verbose
