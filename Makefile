BUDGET ?= quick
VENV := $(CURDIR)/.venv
CONDA := $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
READY := .venv/.ready
export PATH := $(VENV)/bin:$(PATH)

.PHONY: figures test lab

figures: $(READY)
	.venv/bin/sentlib run --budget $(BUDGET)

test: $(READY)
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports
	.venv/bin/pytest

lab: $(READY)
	.venv/bin/jupyter lab notebooks

# The marker is written last, so a build that was interrupted starts again.
.venv/.created:
	rm -rf .venv
ifneq ($(CONDA),)
	"$(CONDA)" env create --yes --quiet --prefix "$(VENV)" --file environment.yml
else
	python3 -m venv .venv
endif
	touch $@

$(READY): .venv/.created pyproject.toml
	.venv/bin/python -m pip install --quiet --editable ".[all,dev]"
	touch $@
