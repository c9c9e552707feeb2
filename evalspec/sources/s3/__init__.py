"""Objects in S3. They are copied to the scratch folder, and read there like any file."""
