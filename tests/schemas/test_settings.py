from schemas.settings.reliability import ReliabilitySettings


def test_a_fleet_has_its_own_target_in_any_letter_case():
    settings = ReliabilitySettings(target=0.99, fleet_targets={"b737": 0.995})
    assert [settings.target_of(fleet) for fleet in ("b737", "B737", "A320")] == [0.995, 0.995, 0.99]
