# Each target sets up what it needs in .venv. They need Python 3.10 or later, and no ROS.
PYTHON ?= python3
BIN := .venv/bin
OUT ?= out/demo-$(shell date +%Y%m%d-%H%M%S)

VDSIM_TEST_DATA ?= $(realpath ../shared/data)
export VDSIM_TEST_DATA

.PHONY: demo test lint docs

demo: .venv/.ros
	out=$(OUT); $(BIN)/vdsim up demo --view --record $$out/bag --report $$out/report.html && \
	echo "The bag is $$out/bag. Open $$out/report.html in a browser."

# Tests start some thousand processes, so the bytecode comes first. They also wait, so three run at once.
test:
	@test/system_packages.sh install
	@$(MAKE) --no-print-directory .venv/.test && $(BIN)/python -m compileall -q vdsim_ros && \
	$(BIN)/python -m pytest -n 3 --dist worksteal $(ARGS); \
	status=$$?; test/system_packages.sh advise; exit $$status

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.test
	$(BIN)/python docs/make_settings.py
	cd benchmarks && ../$(BIN)/python -m validation

.venv/.ros: setup.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[ros]'
	touch .venv/COLCON_IGNORE $@

.venv/.test: .venv/.ros
	$(BIN)/pip install --quiet --editable '.[ros,test,lint]'
	touch $@
