select product_id, sum(quantity) as units, sum(amount) as revenue
from {{ ref('int_priced_items') }}
group by 1
