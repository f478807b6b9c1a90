select id as product_id, title, price_cents / 100 as price
from {{ source('shop', 'products') }}
