"""Behaviour that both companions must share. Each test runs on Spring and on Python applications."""

import pytest

pytest.register_assert_rewrite("tests.spring.apps")
