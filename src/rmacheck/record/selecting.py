"""Takes the recordings among the files of `--cases`."""

from rmacheck.cases.selection import Selection
from rmacheck.errors import RunError
from rmacheck.record.planning import plan_of, stored
from rmacheck.record.recording_file import read_recording
from rmacheck.report.application import remark_in_words


def add_recordings(selection: Selection) -> None:
    for path in dict.fromkeys(selection.files):
        if recording := read_recording(path):
            plan = plan_of(path, recording, [other.stem for other in selection.recorded.values()])
            application = stored(plan)
            if not plan.cases:
                remarks = "".join(
                    f"\n  {remark_in_words(each)}" for each in application["misuse"] + application["not_run"]
                )
                raise RunError(f"{path} holds no use that can be run, so there is no answer.{remarks}")
            selection.recorded[path] = plan
            selection.origin.setdefault("applications", []).append(application)
