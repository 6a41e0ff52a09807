checks:
  - make lint
  - make test
workspace:
  setup: make .venv/installed
git:
  message: "{summary}"
