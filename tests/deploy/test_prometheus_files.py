import subprocess

import pytest
import yaml

from tests.system.monitoring import DEPLOY, program

PROMETHEUS = DEPLOY / "prometheus"
GROUPS = yaml.safe_load((PROMETHEUS / "rules.yml").read_text())["groups"]
RULES = [rule for group in GROUPS for rule in group["rules"]]


def succeeds(name, *arguments):
    result = subprocess.run([program(name), *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_prometheus_accepts_its_configuration():
    succeeds("promtool", "check", "config", PROMETHEUS / "prometheus.yml")


def test_every_rule_fires_when_it_should_and_only_then():
    tests = PROMETHEUS / "rules.test.yml"
    assert [rule["alert"] for rule in RULES if rule["alert"] not in tests.read_text()] == []
    succeeds("promtool", "test", "rules", tests)


@pytest.mark.parametrize("team", sorted({rule["labels"]["team"] for rule in RULES}))
def test_alertmanager_routes_each_teams_alerts_to_that_team(team):
    options = [f"--config.file={DEPLOY}/alertmanager/alertmanager.yml", f"--verify.receivers={team}"]
    succeeds("amtool", "config", "routes", "test", *options, f"team={team}")
