select order_id, product_id, quantity
from {{ source('shop', 'order_items') }}
