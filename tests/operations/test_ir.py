def test_the_listing_shows_each_function_and_no_secret(cli, project):
    project.write({"app.py": 'PASSWORD = "k8Tq2vLx9Zr4"\n\ndef double(x):\n    return x * 2\n'})
    done = cli("ir", "app.py")
    assert done.status == 0
    assert "function double(x)" in done.out and "binary *" in done.out
    assert "k8Tq2vLx9Zr4" not in done.out


def test_a_page_template_is_listed_too(cli, project):
    project.write({"page.html": "{% macro link(to) %}<a>{{ to }}</a>{% endmacro %}"})
    assert "function link(" in cli("ir", "page.html", "--format", "json").json["text"]


def test_a_file_that_is_missing_or_forbidden_is_refused(cli, project):
    project.write({".env": "NAME=value\n"})
    assert "There is no file absent.py" in cli("ir", "absent.py").err
    assert cli("ir", ".env").status == 2
