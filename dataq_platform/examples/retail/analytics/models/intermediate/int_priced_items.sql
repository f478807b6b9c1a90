select items.order_id, items.product_id, items.quantity, items.quantity * products.price as amount
from {{ ref('stg_order_items') }} as items
join {{ ref('stg_products') }} as products on products.product_id = items.product_id
