from memoryhub.text.caching import cached_by_size


def counting(most, **options):
    made = []

    @cached_by_size(most, **options)
    def parse(place, text):
        made.append(place)
        return [text]

    return parse, made


def test_many_small_texts_stay_and_a_large_one_makes_way():
    parse, made = counting(100_000)
    for place in [*range(100), *range(100)]:
        parse(place, "small")
    assert made == list(range(100))
    for place, text in [("huge", "x" * 200_000), ("huge", "x" * 200_000), (99, "small"), ("huge", "x" * 200_000)]:
        parse(place, text)
    assert made[100:] == ["huge", 99, "huge"]


def test_a_file_that_keeps_changing_holds_one_place():
    parse, made = counting(10_000, per_place=True)
    parse("other", "text")
    assert [parse("busy", f"{n}" * 2000) for n in range(50)] == [[f"{n}" * 2000] for n in range(50)]
    parse("other", "text")
    assert made.count("other") == 1
