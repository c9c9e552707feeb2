"""The spec: strict, frozen models, and the loader that places each mistake on its line."""
