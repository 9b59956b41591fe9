import email.utils
import time

import pytest

from oarlock_core.providers.failures import refusal

OVERFLOWS = {
    "prompt is too long: 210000 tokens > 200000 maximum": 200_000,
    "This model's maximum context length is 128000 tokens. However, you requested 130000": 128_000,
    "request (9000 tokens) exceeds the available context size (4096 tokens)": 4096,
    "Your request exceeded model token limit: 262144": 262_144,
    "Range of input length should be [1, 30720]": 30_720,
    "The maximum context length is 131,072 tokens, and you sent 140,000": 131_072,
    "The maximum context length is 128k tokens": None,
    "Prompt exceeds max length": None,
}


def refused(status, message, **headers):
    return refusal("P", "m", status, {"error": {"message": message}}, headers)


@pytest.mark.parametrize("message", OVERFLOWS)
def test_an_overflow_teaches_the_window(message):
    error = refused(400, message)
    assert (error.remedy, error.window) == ("compact", OVERFLOWS[message])


def test_a_limit_in_bytes_is_not_taken_for_the_window():
    error = refused(413, "The request body is over the limit of 10 MB")
    assert (error.remedy, error.window) == ("compact", None)


@pytest.mark.parametrize(
    ("status", "message", "code", "remedy"),
    [
        (401, "Incorrect API key", "key_rejected", None),
        (404, "No such model", "model_not_found", None),
        (429, "Slow down", "provider_busy", "wait"),
        (429, "insufficient_quota", "provider_rejected", None),
        (400, "Invalid `signature` in `thinking` block", "provider_rejected", "drop_thinking"),
        (400, "unknown field reasoning_content", "provider_rejected", "drop_thinking"),
        (400, "unknown variant `image_url`", "provider_rejected", "drop_images"),
        (500, "image input is not supported", "provider_rejected", "drop_images"),
        (404, "No endpoints found that support image input", "provider_rejected", "drop_images"),
    ],
)
def test_what_might_mend_a_refusal(status, message, code, remedy):
    error = refused(status, message)
    assert (error.problem.code, error.remedy) == (code, remedy)
    assert error.problem.params["detail"] == message


def test_retry_after_is_seconds_or_a_date():
    def wait(header):
        return refused(429, "", **{"retry-after": header}).retry_after

    assert (wait("2.5"), wait("soon")) == (2.5, None)
    assert 3000 < wait(email.utils.formatdate(time.time() + 3600, usegmt=True)) <= 3600
