"""Requests to S3, with AWS's usual settings."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import NamedTuple, TypeVar

import boto3  # type: ignore[import-untyped]
from botocore import exceptions  # type: ignore[import-untyped]
from botocore.config import Config  # type: ignore[import-untyped]
from urllib3.exceptions import HTTPError

from evalspec.errors import DataError
from evalspec.sources.remote import CONNECT_SECONDS, LONGEST_SECONDS, TIMEOUT, patience

T = TypeVar("T")
R = TypeVar("R")
_AT_ONCE = 8
_SETTINGS = "Check AWS_ENDPOINT_URL, AWS_REGION and the other AWS settings."
_KEYS = "Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, and their rights."
_CHANGED = "it changed while it was being read. Run again."
_ANSWERS = {
    "NoSuchBucket": "there is no such bucket. Check `path`.",
    "NoSuchKey": _CHANGED,
    "PreconditionFailed": _CHANGED,
}
# The library's own messages quote the endpoint, which may hold a password.
_FAILURES = {
    exceptions.NoCredentialsError: f"no AWS credentials were found. {_KEYS}",
    exceptions.PartialCredentialsError: f"the AWS credentials are incomplete. {_KEYS}",
    exceptions.ProfileNotFound: "there is no such AWS profile. Check AWS_PROFILE.",
    exceptions.ParamValidationError: "that is not a bucket's name. Check `path`.",
    exceptions.ReadTimeoutError: f"the server fell silent. Check it, or raise {TIMEOUT}.",
    exceptions.SSLError: "TLS could not be set up. Check AWS_ENDPOINT_URL and AWS_CA_BUNDLE.",
    exceptions.ConnectionError: f"the server cannot be reached. {_SETTINGS}",
    exceptions.HTTPClientError: "the connection was lost. Run again.",
    exceptions.IncompleteReadError: "the connection was lost. Run again.",
}


class Object(NamedTuple):
    bucket: str
    key: str
    size: int
    etag: str

    @property
    def url(self) -> str:
        return f"s3://{self.bucket}/{self.key}"


class Store:
    def __init__(self, label: str) -> None:
        seconds = patience(60)
        config = Config(connect_timeout=min(seconds, CONNECT_SECONDS), read_timeout=seconds)
        self._abandoned = threading.Event()
        with _explained(label):
            # Every other AWS library reads AWS_REGION; boto3 reads only AWS_DEFAULT_REGION.
            session = boto3.Session(region_name=os.environ.get("AWS_REGION") or None)
            self._client = session.client("s3", config=config)

    def close(self) -> None:
        """Ends the connections. A later request opens new ones."""
        self._client.close()

    def find(self, bucket: str, key: str) -> Object | None:
        """One object, which takes no right to list the bucket."""
        with _explained(f"s3://{bucket}/{key}"):
            try:
                head = self._client.head_object(Bucket=bucket, Key=key)
            except exceptions.ClientError as error:
                # Without the right to list, a missing key is answered with 403.
                if error.response["Error"]["Code"] in ("403", "404"):
                    return None
                raise
        return Object(bucket, key, head["ContentLength"], head["ETag"])

    def under(self, bucket: str, prefix: str, label: str) -> list[Object]:
        with _explained(label):
            pages = self._client.get_paginator("list_objects_v2")
            return [
                Object(bucket, entry["Key"], entry["Size"], entry["ETag"])
                for page in pages.paginate(Bucket=bucket, Prefix=prefix)
                for entry in page.get("Contents", ())
            ]

    def read(self, item: Object, start: int, end: int) -> Iterator[bytes]:
        """Bytes of the version that was listed, so that two versions are never mixed."""
        with _explained(item.url):
            answer = self._client.get_object(
                Bucket=item.bucket,
                Key=item.key,
                Range=f"bytes={start}-{end - 1}",
                IfMatch=item.etag,
            )
            with closing(answer["Body"]) as body:
                if answer["ContentLength"] != end - start:
                    raise DataError(f"{item.url} cannot be read: {_CHANGED}")
                for block in body.iter_chunks(1 << 20):
                    if self._abandoned.is_set():
                        raise CancelledError
                    yield block

    def each(self, call: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Several at once, as most of a request's time is waiting. A failure stops them all."""
        with closing(self), ThreadPoolExecutor(_AT_ONCE) as pool:
            try:
                return list(pool.map(call, items, timeout=LONGEST_SECONDS))
            except BaseException:
                self._abandoned.set()
                raise


@contextmanager
def _explained(label: str) -> Iterator[None]:
    try:
        yield
    except exceptions.ClientError as error:
        code = error.response["Error"].get("Code")
        is_denied = error.response["ResponseMetadata"]["HTTPStatusCode"] in (401, 403)
        answer = f"the server answered {code}. {_KEYS if is_denied else _SETTINGS}"
        raise DataError(f"{label} cannot be read: {_ANSWERS.get(code, answer)}") from None
    except (exceptions.BotoCoreError, HTTPError, ValueError) as error:
        reasons = (reason for kind, reason in _FAILURES.items() if isinstance(error, kind))
        other = f"the request failed ({type(error).__name__}). {_SETTINGS}"
        raise DataError(f"{label} cannot be read: {next(reasons, other)}") from None
