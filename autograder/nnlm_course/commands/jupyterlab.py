"""`nnlm lab`, and opening JupyterLab with this Python as its kernel."""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path
from urllib.parse import quote

from nnlm_course.commands.options import Commands, add_command
from nnlm_course.course.working_folders import folder_language, working_folders
from nnlm_lab.errors import KitError
from nnlm_lab.files import write_atomically
from nnlm_lab.language import ENGLISH, _, speaking

_NBGRADER_CONFIG = "nbgrader_config.py"
# nbgrader's menu and panels are for instructors.
_PANELS = ("formgrader", "validate_assignment", "assignment_list", "course_list")
_WITHOUT_NBGRADER = {
    "labconfig/page_config.json": {"disabledExtensions": {"@jupyter/nbgrader": True}},
    "jupyter_server_config.json": {
        "ServerApp": {
            "jpserver_extensions": {f"nbgrader.server_extensions.{name}": False for name in _PANELS}
        }
    },
}
# So that even the first cell that is run in a new kernel gets advice in place of a NameError.
_STARTUP = """
try:
    __import__("nnlm_lab")
except Exception:  # The notebook's own import will say what is wrong.
    pass
"""


def register(commands: Commands) -> None:
    add_command(commands, "lab", lab).add_argument(
        "folder", metavar="DIR", type=Path, nargs="?", default=Path(), help="default: this folder"
    )


def lab(args: argparse.Namespace) -> None:
    """open JupyterLab in a learner's folder, or with Formgrader in a course folder"""
    if not args.folder.is_dir():
        raise KitError(f"{args.folder} is not a folder.")
    folders = working_folders(args.folder)
    if not folders and not (args.folder / _NBGRADER_CONFIG).is_file():
        raise KitError(
            f"{args.folder.resolve()} is not a learner's or course folder. Go to yours, or make one with "
            "`nnlm start` or `nnlm init DIR`."
        )
    root = Path(os.path.commonpath(folders or [args.folder.resolve()]))
    with speaking(folders and folder_language(folders[0]) or ENGLISH):
        open_lab(root, formgrader=(root / _NBGRADER_CONFIG).is_file())


def open_lab(folder: Path, notebook: str = "", *, formgrader: bool = False) -> None:
    """Serve `folder`, and show one of its notebooks. Returns when JupyterLab is shut down."""
    from ipykernel.kernelspec import write_kernel_spec
    from jupyterlab.labapp import LabApp

    print(
        _("Opening JupyterLab. If no browser appears, use the link below. Stop it with Ctrl+C."), flush=True
    )
    with tempfile.TemporaryDirectory(prefix="nnlm-") as settings:
        # This comes before any "python3" kernel that the user has installed for another environment.
        write_kernel_spec(Path(settings, "kernels", "python3"))
        if not formgrader:
            for name, content in _WITHOUT_NBGRADER.items():
                write_atomically(Path(settings, name), json.dumps(content))
            write_atomically(startup := Path(settings, "startup.py"), _STARTUP)
            os.environ.setdefault("PYTHONSTARTUP", str(startup))
        _put_first("JUPYTER_PATH", settings)
        _put_first("JUPYTER_CONFIG_PATH", settings)
        _put_first("PATH", str(Path(sys.executable).parent))  # For `!nnlm` in a cell, and for the terminal.
        os.chdir(folder)  # Formgrader looks for its settings here.
        first_page = f"/lab/tree/{quote(notebook)}" if notebook else "/lab"
        options = [f"--ServerApp.root_dir={Path.cwd()}", f"--LabApp.default_url={first_page}"]
        LabApp.launch_instance([*options, "--allow-root"])


def _put_first(variable: str, folder: str) -> None:
    os.environ[variable] = os.pathsep.join(filter(None, [folder, os.environ.get(variable)]))
