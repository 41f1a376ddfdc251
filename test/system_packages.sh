#!/usr/bin/env bash
# The Debian and Ubuntu packages that the tests need.
#   install: installs the missing ones, if that needs no password
#   advise:  prints the one line that would, if any are still missing
set -euo pipefail
packages=(gcc libc6-dev python3-venv iproute2 gcc-avr avr-libc arduino-core-avr libsimavr-dev libelf-dev
  gcc-arm-none-eabi libnewlib-dev qemu-system-arm)
command -v dpkg-query >/dev/null || exit 0

missing=()
for package in "${packages[@]}"; do
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
done
command -v chromium chromium-browser google-chrome >/dev/null || missing+=(chromium)
firefox=firefox-esr
grep -q '^ID=ubuntu' /etc/os-release && firefox=firefox
command -v firefox-esr firefox >/dev/null || missing+=("$firefox")
((${#missing[@]})) || exit 0

if [[ $1 == advise ]]; then
  echo "Some tests cannot run until you do: sudo apt-get update && sudo apt-get install ${missing[*]}"
  exit 0
fi
as_root=(env DEBIAN_FRONTEND=noninteractive)
if [[ $(id -u) != 0 ]]; then
  sudo -n true 2>/dev/null || exit 0
  as_root=(sudo -n "${as_root[@]}")
fi
echo "Installing ${missing[*]}"
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
