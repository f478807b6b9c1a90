{% macro load_raw() %}
    create schema if not exists raw;
    {% for name in ["customers", "products", "orders", "order_items"] %}
        create or replace table raw.{{ name }} as from read_csv('data/{{ name }}.csv');
    {% endfor %}
{% endmacro %}
