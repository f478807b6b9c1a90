select orders.order_id, orders.ordered_on, orders.status, customers.country, sum(items.amount) as amount
from {{ ref('stg_orders') }} as orders
join {{ ref('stg_customers') }} as customers on customers.customer_id = orders.customer_id
left join {{ ref('int_priced_items') }} as items on items.order_id = orders.order_id
group by 1, 2, 3, 4
