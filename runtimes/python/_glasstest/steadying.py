"""Under `mutate`, keeps the tests' own tools from deciding a verdict: by chance, or by a threshold of coverage."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_SEED = 0


def patch_hypothesis(module: Any) -> None:
    """A test that has no seed of its own gets the same examples in every run."""
    plain = module.get_random_for_wrapped_test
    if plain.__module__ == __name__:
        return

    def get_random(test: Any, wrapped_test: Any) -> Any:
        generator = plain(test, wrapped_test)
        if getattr(wrapped_test, "_hypothesis_internal_use_generated_seed", None) is not None:
            generator.seed(_SEED)
        return generator

    module.get_random_for_wrapped_test = get_random


class PytestPlugin:
    def pytest_load_initial_conftests(self, early_config: Any) -> Iterator[None]:
        """pytest-cov starts here, if it is told what to measure."""
        early_config.known_args_namespace.cov_source = []
        yield

    def pytest_cmdline_main(self, config: Any) -> None:
        if getattr(config.option, "randomly_seed", None) == "default":
            config.option.randomly_seed = _SEED

    def pytest_runtest_setup(self) -> None:
        """pytest loads the packages of its plug-ins itself, so their import is not seen."""
        if hasattr(core := sys.modules.get("hypothesis.core"), "get_random_for_wrapped_test"):
            patch_hypothesis(core)


# What `pytest.hookimpl` would set.
vars(PytestPlugin.pytest_load_initial_conftests)["pytest_impl"] = {"hookwrapper": True}
