"""`railfuse diagnose`"""

from railfuse.commands.config import single
from railfuse.commands.request import Request
from railfuse.errors import require

MOST_SHOWN = 20


def run(arguments: list[str]) -> int:
    settings = single("diagnose", Request.parse(arguments)).settings
    source = settings.pop("input")
    require(source, "give the recordings, as in `railfuse diagnose input=bearings/manifest.csv`")

    from railfuse.commands.building import checked
    from railfuse.diagnosis.api import diagnose
    from railfuse.files import write_csv
    from railfuse.reporting.diagnosis_page import listed, write_diagnosis_page
    from railfuse.reporting.evidence import tally
    from railfuse.reporting.tables import Table, plain
    from railfuse.runs.folders import fresh_folder

    with fresh_folder(settings.pop("output_dir"), "diagnose") as folder:
        baseline = settings.pop("baseline")
        rpm = settings.pop("rpm")
        numbers = {name: checked(name, value, float | None) for name, value in settings.items()}
        diagnosis = diagnose(source, baseline=baseline, rpm=rpm, **numbers)
        verdicts = diagnosis.verdicts
        write_csv(folder.draft / "verdicts.csv", verdicts)
        write_diagnosis_page(folder.draft, diagnosis)

    worst = diagnosis.worst_first()[:MOST_SHOWN]
    title = tally(verdicts) + (f" (the worst {MOST_SHOWN})" if len(verdicts) > MOST_SHOWN else "")
    note = verdicts["reason"].iloc[0] if len(verdicts) == 1 else ""
    print(*diagnosis.intake.notes, plain(Table.of(title, listed(verdicts).iloc[worst], note)), sep="\n")
    print(f"\nVerdicts: {folder.final / 'verdicts.csv'}\nEvidence: {folder.final / 'report.html'}")
    return 0
