- id: evalspec-check
  name: evalspec check
  description: Validate evalspec specs, and raise the findings that need no data.
  entry: evalspec check
  language: python
  files: ^configs/.*\.ya?ml$
  require_serial: true
