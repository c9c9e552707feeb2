# Copy to .pre-commit-config.yaml. Set `repo` to evalspec's git URL, and `rev` to a tag or commit.
repos:
  - repo: https://git.example.com/YOUR-ORG/evalspec.git
    rev: TAG-OR-COMMIT
    hooks:
      - id: evalspec-check
        args: [--strict]
        files: ^configs/.*\.ya?ml$
