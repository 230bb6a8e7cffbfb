from concurrent.futures import ThreadPoolExecutor

import pytest
import snowballstemmer
from hypothesis import given, settings
from hypothesis import strategies as st

from bearsword.memory.inflections import LANGUAGES, Inflections
from bearsword.memory.search import Searcher
from bearsword.memory.store import NoteStore

PAIRS = {
    "arabic": "كتاب الكتاب, معلم المعلمون, سَيَّارَة السيارات",
    "armenian": "քաղաք քաղաքներում, սեղան սեղաններ",
    "basque": "etxeak etxeetan, liburu liburuak",
    "catalan": "cantar cantàvem, gossa gosses",
    "czech": "kočka kočkami, město městech",
    "danish": "hund hundene, bilen bilerne",
    "dutch": "huis huizen, boom bomen, werken gewerkt",
    "esperanto": "hundo hundojn, legas legis",
    "estonian": "raamat raamatutele, linnas linnast",
    "finnish": "talo talossa, kylä kylässä, koira koiralle",
    "french": "cheval chevaux, chanter chantaient",
    "german": "Haus Häuser, Kind Kindern, Straße Strassen, Buch Bucher",
    "greek": "σκύλος σκύλους, ΓΆΤΑ γάτες",
    "hindi": "लड़का लड़कों, किताब किताबें",
    "hungarian": "ház házban, kutya kutyával",
    "indonesian": "baca membaca, buku bukunya, sapu menyapu",
    "irish": "bád mbád, cat gcat",
    "italian": "gatto gatti, parlare parlavano",
    "lithuanian": "namas namuose, knyga knygomis",
    "nepali": "घर घरमा, किताब किताबहरू",
    "norwegian": "katt kattene, huset husene",
    "persian": "کتاب کتاب\u200cها, درخت درختان",
    "polish": "kot kotami, książka książkę",
    "portuguese": "gato gatas, falar falávamos",
    "romanian": "copil copilului, pisică pisicile",
    "russian": "собака собаку, новый новая, ёлка елками",
    "serbian": "кућа кућама, knjiga knjigama",
    "sesotho": "motho batho, moruti baruti",
    "spanish": "perro perras, canción canciones, hablar hablábamos",
    "swedish": "flicka flickorna, bil bilarna",
    "tamil": "பள்ளி பள்ளிகள், புத்தகம் புத்தகங்கள்",
    "turkish": "ev evlerimizde, kitap kitabı, İlaç ilaçları, KAPI kapıdan",
    "ukrainian": "книга книгою, місто містах",
    "yiddish": "קינד קינדער, אַרבעטן געאַרבעט",
}


def searcher(*texts, **settings):
    store = NoteStore()
    for text in texts:
        store.new("", text)
    return Searcher(store, **settings)


def found(search, query, count=10):
    return [hit.note.text for hit in search.ranked(query, count)]


def test_every_language_of_snowball_is_used_and_tested():
    used = {language for languages in LANGUAGES.values() for language in languages}
    variants = {"english", "porter", "earlymodernenglish", "dutch_porter"}
    assert set(snowballstemmer.algorithms()) - variants <= used == set(PAIRS)


@pytest.mark.parametrize("language", PAIRS)
def test_either_form_finds_the_other_first_among_notes_in_every_language(language):
    for side in (0, 1):
        search = searcher(*(pair.split()[side] for pairs in PAIRS.values() for pair in pairs.split(", ")))
        for pair in map(str.split, PAIRS[language].split(", ")):
            assert pair[side] in found(search, pair[1 - side], 3)


@pytest.mark.parametrize(
    ("query", "note"),
    [
        ("Was weißt du über mein Haus?", "Wir haben zwei Häuser in Kiel."),
        ("Wo lief das Lied von The Who?", "Lieder wie in The Office mag ich."),
        ("Как зовут мою собаку?", "Вчера у нас появилась собака."),
        ("What is the name of my собака?", "This is about the собаку that you saw."),
        ("Mitä kerroin koirasta?", "Minulla on koira."),
        ("İstanbul'daki evim nerede?", "Yeni bir evde oturuyorum."),
    ],
)
def test_a_sentence_finds_a_note_with_which_it_shares_no_term(query, note):
    assert found(searcher(note, "Il pleut."), query) == [note]


def test_without_inflections_only_english_endings_go():
    search = searcher("Häuser", "houses", inflections=False)
    assert found(search, "Haus house") == ["houses"]


def test_the_form_that_was_asked_for_comes_first_and_hides_no_other():
    assert found(searcher("ein Haus", "zwei Häuser", "ein Hund"), "Haus") == ["ein Haus", "zwei Häuser"]


def test_another_form_of_a_rare_word_beats_the_common_words_of_a_question():
    search = searcher("Zwei Häuser stehen leer", *(f"Das ist mein {number}. Tag" for number in range(50)))
    assert found(search, "Wo ist mein Haus?", 1) == ["Zwei Häuser stehen leer"]


def test_english_is_not_cut_by_the_rules_of_other_languages():
    assert found(searcher("corner"), "corn") == ["corner"]
    assert found(searcher("It stands on the corner."), "corn") == found(searcher("corner"), "Who grows corn?") == []


WORDS = st.sampled_from(["Haus", "Häuser", "Hauses", "собака", "собаку", "the", "and", "ev", "evde", "猫", "ǅ", "ﷺ"])
TEXTS = st.lists(WORDS | st.text(max_size=3), min_size=1, max_size=5).map(" ".join)


@settings(max_examples=60)
@given(st.lists(st.tuples(st.booleans(), TEXTS), max_size=10), TEXTS)
def test_an_index_that_followed_each_change_is_a_new_one_and_keeps_no_removed_word(changes, query):
    index, held = Inflections(), []
    for removes, text in changes:
        if removes and held:
            index.remove(held.pop(0))
        else:
            index.add(text)
            held.append(text)
        new = Inflections()
        for one in held:
            new.add(one)
        assert index.forms(query) == new.forms(query)
    for text in held:
        index.remove(text)
    assert not any(vars(index).values())


def test_a_deleted_note_is_not_found_by_another_form():
    search = Searcher(store := NoteStore())
    first, _ = store.new("", "Häuser"), store.new("", "Häuser am See")
    assert len(found(search, "Haus")) == 2
    store.delete(first.id)
    assert found(search, "Haus") == ["Häuser am See"]


def test_threads_share_no_stemmer():
    def search(_):
        index = Inflections()
        index.add("книгою містах Häuser")
        return index.forms("книга місто Haus")

    with ThreadPoolExecutor(4) as pool:
        for forms in pool.map(search, range(40)):
            assert forms == {"книга": {"книгою"}, "місто": {"містах"}, "haus": {"häuser"}}
