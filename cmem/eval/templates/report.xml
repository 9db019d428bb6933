<?xml version="1.0" encoding="utf-8"?>
{# This file fails exactly when the command does: a miss that the gate tolerates is "skipped". #}
{% set failed = report.having("newly failing") if report.regressions else [] %}
{% set errors = report.having("error") | length %}
{% set missed = report.having("failing") | length + report.having("newly failing") | length %}
<testsuites name="cmem eval">
  <testsuite name="gate" tests="{{ report.checks | length + report.failures | length }}" failures="{{ report.regressions | length }}" errors="{{ report.failures | length }}" skipped="0">
    {% for check in report.checks %}
    <testcase classname="gate" name="{{ check.name }}">
      {% if not check.passed %}
      <failure message="{{ check.detail }}"/>
      {% endif %}
    </testcase>
    {% endfor %}
    {% for failure in report.failures %}
    <testcase classname="gate" name="failure {{ loop.index }}">
      <error message="{{ failure }}"/>
    </testcase>
    {% endfor %}
  </testsuite>
  <testsuite name="cases" tests="{{ report.cases | length }}" failures="{{ failed | length }}" errors="{{ errors }}" skipped="{{ missed - failed | length }}">
    {% for case in report.cases %}
    <testcase classname="{{ case.type }}" name="{{ case.name }}">
      {% if not case.status.endswith("passing") %}
      {% set tag = "error" if case.error else "failure" if failed and case.status == "newly failing" else "skipped" %}
      <{{ tag }} message="{{ case.error or case.status }}">
        {% for label, line in wording.case_lines(case) %}
        {{ label }}: {{ line }}
        {% endfor %}
      </{{ tag }}>
      {% endif %}
    </testcase>
    {% endfor %}
  </testsuite>
</testsuites>
