select id as customer_id, segment, upper(country) as country
from {{ source('shop', 'customers') }}
