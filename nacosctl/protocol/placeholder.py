"""Text that a template or a shell was meant to replace, and did not."""

import re

HINT = "Write the value itself, or have the build or the shell fill it in."
_FORMS = re.compile(
    r"""
      \$?\{\{[^{}]*\}\}                     # GitHub Actions, Helm, Ansible
    | [$#]\{[^{}]*\} | \$\([^()]*\)         # shells, Spring, Azure Pipelines
    | (?:^|(?<=//)|(?<=[\s,:]))             # the rest also occur inside names and paths
      (?: \$[A-Za-z_]\w*
        | @[\w.-]+@(?!@)                    # Maven
        | %[A-Za-z_]\w{2,}%                 # cmd.exe
        | <[\w .-]+>                        # a manual
      )
    """,
    re.VERBOSE,
)


def unfilled(text: str, private: bool = False) -> str:
    """What to call the first placeholder in `text`; empty if there is none."""
    found = _FORMS.search(text)
    if not found:
        return ""
    may_be_secret = private or "@" in _FORMS.sub("", text)  # as in http://user:password@host
    name = "a placeholder" if may_be_secret else f"the placeholder {found[0][:80]}"
    return f"{name}, which nothing has filled in"
