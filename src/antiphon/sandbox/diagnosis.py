"""Why there is no shell, and what the operator can do about it."""

NOT_LINUX = (
    "The shell tool needs bubblewrap, which runs only on Linux. "
    "Run Antiphon in a Linux virtual machine or under WSL 2 to have it."
)
NOT_INSTALLED = (
    "The shell tool needs bubblewrap, and bwrap is not on the PATH. "
    "Install it with `sudo apt-get install bubblewrap` or `sudo dnf install bubblewrap`, then restart."
)


def explain(failure: str) -> str:
    """Advice to go with what a trial command printed."""
    if "Unknown option" in failure:
        advice = "Install bubblewrap 0.8 or later."
    elif "setpriv" in failure:
        advice = "Run the server as an ordinary user, or install util-linux, whose setpriv gives up root."
    elif any(sign in failure for sign in ("namespace", "uid map", "not permitted", "RTM_NEWADDR")):
        advice = (
            "This system restricts the namespaces that bubblewrap needs. On Ubuntu 24.04 and later, give "
            "bwrap an AppArmor profile that allows `userns`. Elsewhere, check that the sysctl "
            "user.max_user_namespaces is above 0. For containers, see docs/security.md."
        )
    else:
        advice = "See docs/security.md for what the sandbox needs."
    return (
        f"The shell tool is off, because a trial command failed: {' '.join(failure.split())[-600:]} {advice}"
    )
