//! Telling what moved from what stayed in order.

/// Marks a longest increasing subsequence of `places`, by patience sorting. The rest is the least that can have moved.
pub fn in_order(places: &[usize]) -> Vec<bool> {
    if places.is_sorted() {
        return vec![true; places.len()];
    }
    // `ends[n]` is the index that ends the best subsequence of length `n + 1`.
    let (mut ends, mut previous) = (Vec::<usize>::new(), Vec::with_capacity(places.len()));
    for (index, &place) in places.iter().enumerate() {
        let len = ends.partition_point(|&end| places[end] < place);
        previous.push(len.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(len) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let mut marks = vec![false; places.len()];
    std::iter::successors(ends.last().copied(), |&index| previous[index]).for_each(|index| marks[index] = true);
    marks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_jumped_is_out_of_order() {
        assert_eq!(in_order(&[4, 0, 1, 2, 3]), [false, true, true, true, true]);
        assert_eq!(in_order(&[0, 2, 3, 1, 4]), [true, true, true, false, true]);
    }
}
